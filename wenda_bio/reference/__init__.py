"""The published recipe on GPy and glmnet, behind the ``reference`` extra."""
