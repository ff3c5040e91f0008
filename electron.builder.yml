# `npm run package` builds the packages of the system that it runs on. See docs/install.md.
appId: dev.flock.app
productName: Flock
# electron-builder makes the .icns, the .ico and the Linux sizes from this.
icon: resources/icons/flock.png
directories:
  buildResources: electron/packaging
files:
  - out
  - '!out/types'
  - resources
  # zod is in the bundle, and the rest is what the prebuilds were made from.
  - '!node_modules/zod'
  - '!node_modules/{better-sqlite3,node-pty}/{deps,src,third_party}'
# No archive (core/store/asar.ts turns their support off), so every native module is unpacked: node-pty's spawn helper has to be a real, executable
# file, and the pane host, its workers and `flk` run from these files.
asar: false
# Every native module ships Node-API prebuilds, which Electron loads as they are.
npmRebuild: false
electronFuses:
  # The pane host and `flk` are this same binary, run as Node.
  runAsNode: true
  # Off, Electron would unset NODE_OPTIONS and NODE_EXTRA_CA_CERTS, which agents inherit and need behind a proxy.
  enableNodeOptionsEnvironmentVariable: true
  enableNodeCliInspectArguments: false
  grantFileProtocolExtraPrivileges: false
  resetAdHocDarwinSignature: true
# A deb has to name a home page and a maintainer. Replace both before publishing one.
extraMetadata:
  homepage: https://flock.invalid

linux:
  target: [AppImage, deb]
  maintainer: Flock <maintainer@flock.invalid>
  # Not `flock`, which is a program of util-linux.
  executableName: flock-app
  category: Development
  # The badge and the window's icon go by `desktopName` in package.json.
  syncDesktopName: true
  extraResources:
    - { from: electron/packaging/flk, to: bin/flk }
appImage:
  # The default would turn Chromium's sandbox off everywhere.
  executableArgs: []
deb:
  packageName: flock-app
  # An `afterInstall` of our own would replace the one that sets up the sandbox.
  fpm: ['--depends=git', 'electron/packaging/usr-bin-flk=/usr/bin/flk']

mac:
  target: dmg
  category: public.app-category.developer-tools
  extraResources:
    - { from: electron/packaging/flk, to: bin/flk }

win:
  target: nsis
  extraResources:
    - { from: electron/packaging/flk.cmd, to: bin/flk.cmd }
    - { from: electron/packaging/user-path.ps1, to: user-path.ps1 }
nsis:
  include: electron/packaging/installer.nsh
