# shellcheck shell=bash disable=SC1090,SC2154
__own=" $(compgen -v | tr '\n' ' ') BASH_COMMAND BASH_REMATCH FUNCNAME PIPESTATUS _ "
__keep() {
    local __status=$? __name
    set +eux
    {
        printf 'cd %q\n__last=%s\n' "$PWD" "$__status"
        for __name in $(compgen -v); do
            [[ $__name == __* || ($__own == *" $__name "* && ! $__name =~ ^(PATH|TZ|LANG|OLDPWD)$) ]] || declare -p "$__name"
        done
        for __name in $(compgen -A function); do
            [[ $__name == __* ]] || declare -f "$__name"
        done
        alias
    } >"$__state" 2>/dev/null
}
shopt -s expand_aliases
[[ -f $__state ]] && . "$__state" 2>/dev/null
trap __keep EXIT
(exit "${__last:-0}")
eval "$__line"
