@echo off
rem Starts Tosail. JAVA_HOME, or else PATH, chooses the JVM. TOSAIL_JAVA_OPTS adds options for it.
setlocal DisableDelayedExpansion

set "TOSAIL_JAVA=java.exe"
if defined JAVA_HOME set "TOSAIL_JAVA=%JAVA_HOME%\bin\java.exe"

rem This prints a line such as: openjdk full version "17.0.15+6"
set "TOSAIL_JAVA_VERSION="
for /f "tokens=4" %%v in ('call "%%TOSAIL_JAVA%%" -fullversion 2^>^&1') do set "TOSAIL_JAVA_VERSION=%%~v"
set "TOSAIL_JAVA_RELEASE=0"
for /f "delims=.+-" %%v in ("%TOSAIL_JAVA_VERSION%") do set /a "TOSAIL_JAVA_RELEASE=%%v" 2>nul
if %TOSAIL_JAVA_RELEASE% lss 17 goto no_java

"%TOSAIL_JAVA%" -Xshare:auto -XX:TieredStopAtLevel=1 -cp "%~dp0..\lib\*" "-Dtosail.home=%~dp0.." dev.tosail.internal.cli.Relaunch %*
exit /b %ERRORLEVEL%

:no_java
>&2 echo tosail: "%TOSAIL_JAVA%" is missing, or too old. Install Java 17 or later, and put it on PATH or set JAVA_HOME.
exit /b 1
