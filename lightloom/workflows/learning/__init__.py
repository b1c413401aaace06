"""Training, fine-tuning, and what the studies measure.

`drafts` settles a model's card, and `training` turns that card and some samples into the model.
On the way it takes the rows from `splits`, any starting weights from `parents`, and the losses,
default recipes and scores from the `lessons` for that kind of model.
"""
