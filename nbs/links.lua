-- The README and the changelog are read from the repository's root, and the site from nbs/.
local is_readme = quarto.doc.is_format("gfm")

local function from_root(path)
  if path:match("^%a+:") or path:match("^#") then
    return path
  end
  return path == "changelog.qmd" and "CHANGELOG.md" or "nbs/" .. path
end

function Link(link)
  if is_readme then
    link.target = from_root(link.target)
  else
    link.target = link.target:gsub("^nbs/", "")
  end
  return link
end

function Image(image)
  if is_readme then
    image.src = from_root(image.src)
  elseif #image.caption > 0 and not image.attributes["fig-alt"] then
    -- Quarto makes a caption of a Markdown image's text, and would leave the image without alt text.
    image.attributes["fig-alt"] = pandoc.utils.stringify(image.caption)
  end
  return image
end
