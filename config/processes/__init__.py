"""The processes that `up` starts and watches."""
