MARKUNTAGGED
# tag::all[]
MARKALL
# tag::key[]
MARKKEY
# end::key[]
# end::all[]
# tag::other[]
MARKOTHER
# end::other[]
