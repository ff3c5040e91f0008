@echo off
setlocal
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\..\Flock.exe" "%~dp0..\app\out\main\flk.cjs" %*
exit /b %errorlevel%
