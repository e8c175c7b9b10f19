"""The Compare page: is one result really better than another?"""
