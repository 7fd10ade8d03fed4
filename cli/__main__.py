from millbench.cli import main

main()
