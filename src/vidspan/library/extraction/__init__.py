"""A grounder's inputs, for prediction, training and `vidspan extract`."""
