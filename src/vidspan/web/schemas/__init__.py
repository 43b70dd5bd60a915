"""The API's request and response models, by subject. Times are seconds as a player shows them."""
