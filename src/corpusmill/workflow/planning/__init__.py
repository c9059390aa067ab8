"""What is done and what is to do, which receipts alone decide."""
