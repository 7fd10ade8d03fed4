"""Multivariate process monitors: PCA, PLS, total PLS, kernel PLS, weighted kernel PLS and the residual monitor."""
