from textrial.cli import main

main(prog_name="textrial")
