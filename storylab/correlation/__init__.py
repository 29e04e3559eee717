"""Does a metric track the ratings, and better than another?"""
