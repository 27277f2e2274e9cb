from busdev_cli.main import main

main()
