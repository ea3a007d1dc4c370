"""Each feature through each of its interfaces, at two sizes; and what happens past each limit."""
