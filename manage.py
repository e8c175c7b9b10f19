#!/usr/bin/env python
from speechlab.cli import main

if __name__ == "__main__":
    main()
