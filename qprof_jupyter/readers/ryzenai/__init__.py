"""AMD Ryzen AI's formats."""
