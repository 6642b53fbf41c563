"""What knows nothing of bias: errors, files, tables, text, audio, statistics and plots."""
