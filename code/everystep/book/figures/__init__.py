"""The plotting code of each chapter, kept off the page. All of it draws through `style`."""
