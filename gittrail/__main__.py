from gittrail.cli.main import main

main()
