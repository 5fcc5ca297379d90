"""What is done with the vectors of each round."""
