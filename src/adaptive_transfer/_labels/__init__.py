"""The one reader of labels, true and cheap.

A *labeller* is whoever gave some cheap labels. Its column holds *answers* or *scores*, and
what those say in the target's terms is an *opinion*.
"""
