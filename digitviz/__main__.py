from digitviz.cli import main

main()
