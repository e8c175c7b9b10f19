"""The pages of speakers: for whom does a system work?"""
