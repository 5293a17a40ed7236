"""What `import newsclf` gives, and the workflows that it shares with the commands."""
