"""A result's pages: what does a system confuse, and in which recordings?"""
