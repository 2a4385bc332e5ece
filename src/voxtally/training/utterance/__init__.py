"""Train and compare the SGRU paper's classifiers."""
