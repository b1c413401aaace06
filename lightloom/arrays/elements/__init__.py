"""The polarizabilities of single elements, which the array solver couples."""
