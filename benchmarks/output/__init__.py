"""What every command writes: pages from blocks, Markdown, JUnit XML, and output folders that lose nothing."""
