from vidspan.cli.main import main

main()
