-- The README is read from the repository's root, so its links lead into nbs/.
local function from_root(path)
  local is_ours = not path:match("^%a+:") and not path:match("^#")
  return (quarto.doc.is_format("gfm") and is_ours) and "nbs/" .. path or path
end

function Link(link)
  link.target = from_root(link.target)
  return link
end

function Image(image)
  image.src = from_root(image.src)
  return image
end
