"""From predictions to figures, intervals and warnings, whoever trained the model; and readers' agreement."""
