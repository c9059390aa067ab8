"""What several text formats share: tables, JSON, documents and labels."""
