#!/bin/sh
# Stands for a conda client, in the dialect of the name that it is called by. FAULT makes it fail.
PATH=/usr/bin:/bin
case "$*" in *"--override-channels --channel conda-forge"*) ;; *) exit 64 ;; esac
verb=$1
for package; do :; done

if [ "$verb" = search ]; then
    builds='[{"version": "2.70.0"}, {"version": "5.9.0"}, {"version": "5.10.0"}]'
    # On a platform for which nothing is built, no package is found.
    [ "$FAULT" = platform ] && package=none
    case "$FAULT:${0##*/}:$package" in
    offline:*) echo "Could not resolve host" >&2 && exit 1 ;;
    *:conda:terraform-provider-aws) echo "{\"$package\": $builds}" ;;
    *:conda:*) echo '{"exception_name": "PackagesNotFoundError"}' && exit 1 ;;
    *-aws | *-postgresql) echo "{\"result\": {\"pkgs\": $builds}}" ;;
    *) echo '{"result": {"pkgs": []}}' ;;
    esac
    exit
fi

case "$*" in *--download-only*) ;; *) exit 64 ;; esac
version=${package#*==}
name=${package%==*}
unpacked=${CONDA_PKGS_DIRS:?}/$name-$version-0
case $version in
2.*) folder=$unpacked/bin ;;
*) folder=$unpacked/plugins/registry.terraform.io/hashicorp/aws/$version/linux_amd64 ;;
esac
mkdir -p "$folder"
printf 'conda %s' "$version" >"$unpacked/copy"
chmod +x "$unpacked/copy"
ln -s "$unpacked/copy" "$folder/${name}_v$version"
case $FAULT in
full) echo "No space left on device" >&2 && exit 1 ;;
hang) sleep 300 >"$HOME/pipe" ;;
esac
