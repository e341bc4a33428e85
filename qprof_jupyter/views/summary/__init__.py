"""What the text and static HTML forms say."""
