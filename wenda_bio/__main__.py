from wenda_bio.cli import main

main()
