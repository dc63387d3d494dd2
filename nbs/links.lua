-- nbdev links each definition to its source in a hosted repository, and each backticked name to a page of the site.
-- The pages show the source themselves, and the README is read away from the site.
function Link(link)
  if link.target:match("^/blob/") then return {} end
  if quarto.doc.is_format("gfm") then
    if link.target:match("^/") then return link.content end
    if link.target:match("%.ipynb") then link.target = "nbs/" .. link.target end
  end
  return link
end
