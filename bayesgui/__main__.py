from bayesgui.cli import main

raise SystemExit(main())
