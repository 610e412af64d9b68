#!/bin/sh
# Stands for a conda client, in the dialect of the name that it is called by. FAULT makes it fail.
PATH=/usr/bin:/bin
case "$*" in *"--override-channels --channel conda-forge"*) ;; *) exit 64 ;; esac
verb=$1
for word; do
    [ "$package" = --prefix ] && prefix=$word
    package=$word
done

if [ "$verb" = search ]; then
    builds='[{"version": "2.70.0"}, {"version": "5.9.0"}, {"version": "5.10.0"}]'
    case "$FAULT:${0##*/}:$package" in
    offline:*) echo "Could not resolve host" >&2 && exit 1 ;;
    *:conda:terraform-provider-aws) echo "{\"$package\": $builds}" ;;
    *:conda:*) echo '{"exception_name": "PackagesNotFoundError"}' && exit 1 ;;
    *:terraform-provider-aws) echo "{\"result\": {\"pkgs\": $builds}}" ;;
    *) echo '{"result": {"pkgs": []}}' ;;
    esac
    exit
fi

version=${package#*==}
case $version in
2.*) folder=$prefix/bin ;;
*) folder=$prefix/plugins/registry.terraform.io/hashicorp/aws/$version/linux_amd64 ;;
esac
mkdir -p "$folder" "${CONDA_PKGS_DIRS:?}"
printf 'conda %s' "$version" >"$CONDA_PKGS_DIRS/copy"
chmod +x "$CONDA_PKGS_DIRS/copy"
ln -s "$CONDA_PKGS_DIRS/copy" "$folder/terraform-provider-aws_v$version"
case $FAULT in
full) echo "No space left on device" >&2 && exit 1 ;;
hang) sleep 300 >"$HOME/pipe" ;;
esac
