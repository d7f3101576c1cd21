from bayesie.cli import main

main()
