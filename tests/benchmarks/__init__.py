"""`make bench`. Not tests: every figure is to be read against another of the same run."""
