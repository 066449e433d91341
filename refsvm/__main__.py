from refsvm._cli.main import main

main()
