"""For the L1 and elastic-net penalties and the logistic loss, whose duals are not quadratic."""
