from revizor_rtl.cli.main import main

main()
