"""What people read and look at: the tree's rules, Sato's tables, pictures and the HTML report."""
