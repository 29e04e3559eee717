from storylab.cli import main

main()
