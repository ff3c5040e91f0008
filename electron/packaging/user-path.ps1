# Puts the folder of flk.cmd on the user's PATH, or takes it off. NSIS itself cuts a long PATH short.
param([switch] $Remove)
$ErrorActionPreference = 'Stop'
$folder = Join-Path $PSScriptRoot 'bin'
# Read as written, so that an entry such as %USERPROFILE%\bin keeps its variable.
$path = (Get-Item 'HKCU:\Environment').GetValue('Path', '', 'DoNotExpandEnvironmentNames')
$entries = @($path -split ';' | Where-Object { $_ -and $_ -ne $folder })
if (-not $Remove) { $entries += $folder }
Set-ItemProperty -Path 'HKCU:\Environment' -Name 'Path' -Type ExpandString -Value ($entries -join ';')
