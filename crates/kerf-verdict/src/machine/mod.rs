//! Verdicts on target features and on the parts of a triple.
