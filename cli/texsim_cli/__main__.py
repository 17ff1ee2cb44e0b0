from texsim_cli.main import main

main()
