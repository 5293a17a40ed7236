"""Tables of numbers and categories: their columns, and the weights that go with them."""
