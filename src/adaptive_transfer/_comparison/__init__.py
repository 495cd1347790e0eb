"""The one comparison of some rows with those that a model was fitted on."""
